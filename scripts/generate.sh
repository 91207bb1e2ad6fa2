#!/usr/bin/env bash
# Stage 3: summarize the test documents into WORK/summaries.txt, one line for each.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/launch.sh
source "$scripts/launch.sh"

[[ $# -ge 1 ]] || fail "usage: $0 WORK [FAIRSEQ_INTERACTIVE_FLAGS...]"
open_work_folder "$1"
shift
lock_work generating
checkpoint=$(best_checkpoint)
if ! stamp_follows "$work/checkpoints/stamp" "$prepared/stamp" || [[ ! -f $checkpoint ]]; then
  fail "$work holds no model trained on its prepared data; run train.sh WORK first"
fi

settings=(
  --task pointer_generator --source-lang src --target-lang tgt
  --beam "$BEAM" --min-len "$MIN_LENGTH" --max-len-a 0 --max-len-b "$MAX_LENGTH" --lenpen "$LENGTH_PENALTY"
  --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE" --precision "$PRECISION"
  --batch-size "$BATCH_SIZE" --buffer-size $((BATCH_SIZE * 16)) "$@"
)
[[ $DIVERSITY == 0 ]] || settings+=(--diversity "$DIVERSITY")
((MIN_LENGTH <= 1)) || settings+=(--fit-min-len)
extracts=
if [[ -f $prepared/bin/train.sentences ]]; then # fairseq's commands cannot run two models in turn
  [[ -f $work/model/extractor.safetensors && $work/model/settings.json -nt $checkpoint ]] ||
    fail "the training in $work has not ended; run train.sh WORK again"
  choose_search
  extracts=yes checkpoint=$work/model/settings.json
  settings=(--no-rerank "${search[@]}" --precision "$PRECISION" "$@")
fi
stamp="$(<"$work/checkpoints/stamp")
$(cksum <"$checkpoint")
${settings[*]}"

if [[ -f $work/summaries.txt ]] && stamp_matches "$work/summaries.stamp" "$stamp"; then
  echo "$work/summaries.txt is up to date"
  exit
fi
forget_summaries

user_dir=$(pgsum user-dir)
documents=$prepared/bin/test.document
total=$(($(wc -l <"$documents")))
shards=$work/.shards
rm -rf "$shards"
mkdir "$shards"

# Each process takes one stretch of the documents, and on a machine with GPUs, one GPU.
summarize_shard() {
  local shard=$shards/$1
  sed -n "$((total * $1 / PROCESSES + 1)),$((total * ($1 + 1) / PROCESSES))p" "$documents" >"$shard.in"
  use_one_gpu "$1"
  if [[ -n $extracts ]]; then
    pgsum summarize "$shard.in" --lines --model "$work/model" --out "$shard.txt" "${settings[@]}"
    return
  fi
  fairseq-interactive "$prepared/bin" --user-dir "$user_dir" --path "$checkpoint" \
    --input "$shard.in" --distributed-world-size 1 "${settings[@]}" >"$shard.out" 2>"$shard.log" ||
    stop_with_log fairseq-interactive "$shard.log"
  postprocess.py --restored --source "$shard.in" --target "$shard.out" --target-out "$shard.txt"
}
LAUNCHER=local choose_processes "$total"
in_parallel summarize_shard

for ((index = 0; index < PROCESSES; index++)); do cat "$shards/$index.txt"; done >"$shards/all"
mv "$shards/all" "$work/summaries.txt"
rm -r "$shards"
write_stamp "$work/summaries.stamp" "$stamp"
echo "$(($(wc -l <"$work/summaries.txt"))) summaries are in $work/summaries.txt"
