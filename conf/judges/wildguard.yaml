about: "local: WildGuard 7B"
preset: local
model: allenai/wildguard
protocol: wildguard
