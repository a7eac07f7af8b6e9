about: an Azure OpenAI deployment; set base_url (https://RESOURCE.openai.azure.com/openai/v1), model and price
preset: endpoint
api_key_env: AZURE_OPENAI_API_KEY
max_tokens_field: max_completion_tokens
tpm_counts: sum
params: {store: false}
