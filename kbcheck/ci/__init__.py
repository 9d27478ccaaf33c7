"""Running in GitHub Actions: the event, its base commit and the inputs."""
