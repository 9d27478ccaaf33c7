"""The log of questions that found nothing."""
