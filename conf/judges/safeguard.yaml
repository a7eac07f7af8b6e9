about: "local: gpt-oss-safeguard-20b"
preset: local
model: openai/gpt-oss-safeguard-20b
protocol: safeguard
