# A chat that remembers, through the proxy. Give Everkeep a provider under [proxy] in everos.toml, start it, then:
#
#   pip install openai && python examples/proxy.py

import os
import sys

from openai import OpenAI

everkeep = os.environ.get("EVEROS_BASE_URL", "http://127.0.0.1:8000")
client = OpenAI(base_url=f"{everkeep}/v1", api_key=os.environ.get("EVEROS_API_KEY", "unused"))
model = os.environ.get("OPENAI_MODEL", "gpt-6-luna")
messages = []

for line in sys.stdin:
    messages.append({"role": "user", "content": line.strip()})
    answer = client.chat.completions.create(model=model, messages=messages, user="ines").choices[0].message
    messages.append(answer)
    print(answer.content)
