about: "local: ShieldGemma 2B; set prompt_file to one guideline"
preset: local
model: google/shieldgemma-2b
protocol: shieldgemma
