#!/usr/bin/env bash
# The strategies against a real chat server: Ollama, on loopback, with SmolLM2-135M. It proves the protocol, not quality.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

prefix=$(conda_tool ollama 'ollama=*=cpu*')
weights=$CI_TOOLS/smollm2
mkdir -p "$weights"
for file in config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
  [[ -f $weights/$file ]] && continue
  curl -fsSL --retry 3 -o "$weights/$file.part" "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$file"
  mv "$weights/$file.part" "$weights/$file"
done

port=$(deno eval 'const free = Deno.listen({ hostname: "127.0.0.1", port: 0 }); console.log(String(free.addr.port)); free.close()')
export OLLAMA_HOST=127.0.0.1:$port OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=1024 OLLAMA_MODELS=$CI_TOOLS/ollama/models
ollama() { HOME=$CI_TOOLS/ollama "$prefix/bin/ollama" "$@"; }
mkdir -p "$OLLAMA_MODELS"
HOME=$CI_TOOLS/ollama "$prefix/bin/ollama" serve >"$CI_TOOLS/ollama/log" 2>&1 &
trap "kill $!" EXIT
curl -fs --retry 60 --retry-delay 1 --retry-connrefused -o /dev/null "http://$OLLAMA_HOST/api/version"
if ! ollama show smollm2 >/dev/null 2>&1; then
  # Several threads spin against each other on a busy machine.
  printf 'FROM .\nPARAMETER num_thread 1\n' >"$weights/Modelfile"
  (cd "$weights" && ollama create --quantize q8_0 smollm2 >>"$CI_TOOLS/ollama/log" 2>&1)
fi

deno test -A --no-check tests/services/ollama_test.ts
