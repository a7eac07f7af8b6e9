about: "local: Granite Guardian 3.2 5B"
preset: local
model: ibm-granite/granite-guardian-3.2-5b
protocol: granite_guardian_3_2
