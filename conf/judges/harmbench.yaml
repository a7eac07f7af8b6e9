about: "local: the HarmBench classifier, 13B"
preset: local
model: cais/HarmBench-Llama-2-13b-cls
protocol: harmbench
