"""Python's openai through the proxy: both APIs, whole and streamed, and a provider's error."""

import os

import openai

client = openai.OpenAI(base_url=os.environ["EVEROS_BASE_URL"] + "/v1", api_key="unused", max_retries=0)

try:
    client.chat.completions.create(model="m", user="pia", messages=[{"role": "user", "content": "Too soon"}])
except openai.RateLimitError as error:
    print(error.body["message"])

messages = [{"role": "user", "content": "I keep bees."}]
chunks = client.chat.completions.create(model="m", user="pia", messages=messages, stream=True)
messages.append({"role": "assistant", "content": "".join(chunk.choices[0].delta.content or "" for chunk in chunks)})
print(messages[-1]["content"])

messages.append({"role": "user", "content": "I have three hives."})
print(client.responses.create(model="m", user="pia", input=messages).output_text)

*_, completed = client.responses.create(model="m", user="pia", input="How many hives do I have?", stream=True)
print(completed.response.output_text)
