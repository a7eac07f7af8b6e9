about: "local: Llama Guard 3 8B"
preset: local
model: meta-llama/Llama-Guard-3-8B
protocol: llama_guard
