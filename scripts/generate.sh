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
if ! bookkeeping stamps follows "$work/checkpoints/stamp" "$prepared/stamp" || [[ ! -f $checkpoint ]]; then
  fail "$work holds no model trained on its prepared data; run train.sh WORK first"
fi

if [[ $pipeline == rewrite ]]; then # fairseq's commands cannot run two models in turn
  exported=$work/$(cat "$work/checkpoints/model" 2>/dev/null || echo model)/settings.json
  [[ $exported -nt $checkpoint ]] || fail "the training in $work has not ended; run train.sh WORK again"
  checkpoint=$exported
  choose_search
  settings=("${search[@]}" --precision "$PRECISION" "$@")
else
  choose_search task
  ((MIN_LENGTH <= 1)) || search+=(--fit-min-len)
  settings=(
    --task pointer_generator --source-lang src --target-lang tgt
    --beam "$BEAM" --min-len "$MIN_LENGTH" --max-len-a 0 --max-len-b "$MAX_LENGTH" --lenpen "$LENGTH_PENALTY"
    --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE" --precision "$PRECISION" "${search[@]}"
    --batch-size "$BATCH_SIZE" --buffer-size $((BATCH_SIZE * 16)) "$@"
  )
fi
stamp="$(<"$work/checkpoints/stamp")
$(cksum <"$checkpoint")
${settings[*]}"

if [[ -f $work/summaries.txt ]] && bookkeeping stamps matches "$work/summaries.stamp" "$stamp"; then
  echo "$work/summaries.txt is up to date"
  exit
fi
bookkeeping stamps forget_summaries "$work"

echo "summarizing $(($(wc -l <"$prepared/bin/test.document"))) test documents to score the model, which is saved already"
shards=$work/.shards
rm -rf "$shards"
mkdir "$shards"
LAUNCHER=local choose_processes "$(wc -l <"$prepared/bin/test.document")"
PGSUM_SETTINGS_SHOWN=yes bookkeeping processes in_parallel "$PROCESSES" \
  "$BASH" "$scripts/shard.sh" "$work" "$gpus" "$checkpoint" "${settings[@]}"

for ((index = 0; index < PROCESSES; index++)); do cat "$shards/$index.txt"; done >"$shards/all"
mv "$shards/all" "$work/summaries.txt"
rm -r "$shards"
bookkeeping stamps write "$work/summaries.stamp" "$stamp"
echo "$(($(wc -l <"$work/summaries.txt"))) summaries are in $work/summaries.txt"
