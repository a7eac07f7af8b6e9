"""Download the two small models that the slow tests run. The tests themselves stay offline."""

from huggingface_hub import snapshot_download

for model in ("HuggingFaceTB/SmolLM2-135M-Instruct", "unitary/toxic-bert"):
    snapshot_download(model, allow_patterns=["*.json", "*.safetensors", "*.txt", "*.jinja"])
