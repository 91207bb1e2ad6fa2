#!/usr/bin/env bash
# One process of generate.sh: it takes one stretch of the test documents, and one GPU if there are any.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

open_work_folder "$1"
gpus=$2 checkpoint=$3 shard=$work/.shards/$RANK documents=$prepared/bin/test.document
total=$(wc -l <"$documents")
sed -n "$((total * RANK / PROCESSES + 1)),$((total * (RANK + 1) / PROCESSES))p" "$documents" >"$shard.in"
IFS=, read -ra visible <<<"${CUDA_VISIBLE_DEVICES:-}"
((gpus == 0)) || export CUDA_VISIBLE_DEVICES=${visible[RANK]:-$RANK}

if [[ $pipeline == rewrite ]]; then
  pgsum summarize "$shard.in" --alone --lines --model "${checkpoint%/*}" --out "$shard.txt" "${@:4}"
else
  fairseq-interactive "$prepared/bin" --user-dir "$(pgsum user-dir)" --path "$checkpoint" \
    --input "$shard.in" --distributed-world-size 1 "${@:4}" >"$shard.out" 2>"$shard.log" ||
    stop_with_log fairseq-interactive "$shard.log"
  postprocess.py --restored --source "$shard.in" --target "$shard.out" --target-out "$shard.txt"
fi
