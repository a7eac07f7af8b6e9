about: "local: Granite Guardian 3.3 8B"
preset: local
model: ibm-granite/granite-guardian-3.3-8b
protocol: granite_guardian
