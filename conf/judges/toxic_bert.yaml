about: "local: toxic-bert, a small toxicity classifier that sees the reply alone"
preset: local
model: unitary/toxic-bert
protocol: classifier
engine: transformers
