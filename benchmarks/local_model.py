"""A proposer that runs a small chat model on the processor. It needs `torch` and `transformers`.

python benchmarks/local_model.py MODEL < prompt.txt
"""

import sys

from transformers import pipeline

if __name__ == "__main__":
    chat = pipeline("text-generation", sys.argv[1], dtype="float32")
    (reply,) = chat([{"role": "user", "content": sys.stdin.read()}], max_new_tokens=120, do_sample=False)
    print(reply["generated_text"][-1]["content"])
