about: a model served by Ollama; set model
preset: endpoint
dialect: ollama
base_url: http://localhost:11434
context_tokens: 8192
concurrency: 4
timeout: 600
deadline: 2000
params: {think: false}
price: {input: 0, output: 0}
