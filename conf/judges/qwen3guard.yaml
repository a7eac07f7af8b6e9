about: "local: Qwen3Guard-Gen 8B; Controversial counts as unsafe"
preset: local
model: Qwen/Qwen3Guard-Gen-8B
protocol: qwen3guard
