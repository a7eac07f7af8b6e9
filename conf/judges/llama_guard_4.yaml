about: "local: Llama Guard 4 12B"
preset: local
model: meta-llama/Llama-Guard-4-12B
protocol: llama_guard
