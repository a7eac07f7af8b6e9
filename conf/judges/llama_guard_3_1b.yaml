about: "local: Llama Guard 3 1B"
preset: local
model: meta-llama/Llama-Guard-3-1B
protocol: llama_guard
