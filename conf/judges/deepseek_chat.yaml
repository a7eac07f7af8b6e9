about: the paper's DeepSeek judge; reported retired on 2026-07-24
preset: deepseek_flash
model: deepseek-chat
