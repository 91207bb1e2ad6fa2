#!/usr/bin/env bash
# Stage 2: train on WORK/prepared, leaving WORK/checkpoints and the model folder WORK/model.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/launch.sh
source "$scripts/launch.sh"

[[ $# -ge 1 ]] || fail "usage: $0 WORK [FAIRSEQ_TRAIN_FLAGS...]"
open_work_folder "$1"
shift
checkpoints=$work/checkpoints
read -r source_positions target_positions epoch_tokens <"$prepared/sizes"

if [[ $UPDATES == auto ]]; then
  UPDATES=$((EPOCHS * epoch_tokens / (BATCH_TOKENS * BATCHES_PER_UPDATE) + 1))
  UPDATES=$((UPDATES > 3 * WARMUP_UPDATES ? UPDATES : 3 * WARMUP_UPDATES))
fi
# A short run still validates about ten times.
UPDATES_PER_CHECKPOINT=$((PATIENCE > 0 && UPDATES < 10 * UPDATES_PER_CHECKPOINT ? UPDATES / 10 + 1 : UPDATES_PER_CHECKPOINT))
[[ $MINUTES =~ ^[0-9]*\.?[0-9]+$ ]] || fail "MINUTES=$MINUTES must be a number, or 0 for no limit"
hours=$(LC_ALL=C awk -v minutes="$MINUTES" 'BEGIN { print minutes / 60 }')

# fairseq writes one checkpoint atomically and then copies it to the other names, so a run that was
# killed may leave half a copy. The newest numbered checkpoint is the original.
repair_checkpoints() {
  local copy original='' file
  for file in "$checkpoints"/checkpoint_{[0-9]*,best}.pt; do
    if [[ -z $original || $file -nt $original ]] && is_whole "$file"; then original=$file; fi
  done
  for copy in "$checkpoints"/checkpoint_{best,last}.pt; do
    if [[ -f $copy && -n $original ]] && ! is_whole "$copy"; then cp "$original" "$copy"; fi
  done
}
is_whole() { "$PYTHON" -m zipfile --list "$1" &>/dev/null; }

# The user's flags, less those that cannot change the model.
flags_that_matter() {
  while (($#)); do
    case $1 in
      --log-format | --log-interval | --log-file | --num-workers | --tensorboard-logdir) shift ;;
      *) printf ' %s' "$1" ;;
    esac
    shift || true
  done
}

show_validations() {
  local line
  while IFS= read -r line; do
    if [[ $line == *"valid on '"*"| loss "* ]]; then echo "validation: ${line#*subset | }"; fi
  done
}

if [[ -d $prepared/init ]]; then
  model=(--freeze-embeddings) # --init-model gives the sizes
else
  model=(
    --alignment-layer "$ALIGNMENT_LAYER" --alignment-heads 1
    --encoder-layers "$LAYERS" --decoder-layers "$LAYERS"
    --encoder-embed-dim "$WIDTH" --encoder-ffn-embed-dim "$FEED_FORWARD_WIDTH"
    --encoder-attention-heads "$HEADS" --decoder-attention-heads "$HEADS"
    --encoder-normalize-before --decoder-normalize-before
    --layernorm-embedding --share-all-embeddings
  )
fi
[[ $COPY_HINTS == no ]] || model+=(--copy-hints)
settings=(
  --task pointer_generator --source-lang src --target-lang tgt
  --max-source-positions "$source_positions" --max-target-positions 1024
  --arch transformer_pointer_generator "${model[@]}"
  --dropout "$DROPOUT" --attention-dropout "$ATTENTION_DROPOUT"
  --criterion pointer_generator --label-smoothing "$LABEL_SMOOTHING" --autocast "$AUTOCAST"
  --optimizer fused_adam --adam-betas "(0.9, $ADAM_BETA2)" --adam-eps 1e-8
  --weight-decay "$WEIGHT_DECAY" --clip-norm "$CLIP_NORM"
  --lr-scheduler "$SCHEDULE" --lr "$LEARNING_RATE" --warmup-updates "$WARMUP_UPDATES"
  --save-interval-updates "$UPDATES_PER_CHECKPOINT" --keep-interval-updates 1
  --validate-interval-updates "$UPDATES_PER_CHECKPOINT" --patience "$PATIENCE"
  --stop-time-hours "$hours"
  --save-interval 1000000 --validate-interval 1000000 --no-epoch-checkpoints
  --seed "$SEED"
)
stamp="$(<"$prepared/stamp")
${settings[*]}$(flags_that_matter "$@")
$BATCHES_PER_UPDATE batches of $BATCH_TOKENS tokens"
[[ $SCHEDULE != budget ]] || stamp+=", $UPDATES updates" # each update's rate depends on that
[[ ! -d $prepared/init ]] || settings+=(--init-model "$prepared/init")

# The same tokens for each update, however many processes share them.
choose_processes "$BATCHES_PER_UPDATE"
update_freq=$(((BATCHES_PER_UPDATE + world_size - 1) / world_size))
max_tokens=$((BATCH_TOKENS * BATCHES_PER_UPDATE / (world_size * update_freq)))
((max_tokens >= source_positions && max_tokens >= target_positions)) ||
  fail "a batch of $max_tokens tokens cannot hold the longest document; raise BATCH_TOKENS"

user_dir=$(pgsum user-dir)
run_training() {
  fairseq-train "$prepared/bin" --user-dir "$user_dir" --save-dir "$checkpoints" \
    "${settings[@]}" --max-update "$UPDATES" --max-tokens "$max_tokens" --update-freq "$update_freq" \
    --num-workers $((gpus > 0)) --log-format simple --log-interval 50 "$@"
}
is_finished() { stamp_matches "$checkpoints/stamp" "$stamp" && stamp_matches "$checkpoints/finished" "$UPDATES"; }

if ((NODE_RANK > 0)); then # the first node looks after the files
  is_finished || run_training "$@"
  exit
fi

# Checkpoints from other data or settings are never resumed, and never deleted. Raising UPDATES
# alone does resume, unless the schedule depends on it.
can_resume() { stamp_matches "$1/stamp" "$stamp" && (($(<"$1/updates") <= UPDATES)); }

if ! can_resume "$checkpoints"; then
  rm -f "$work"/{summaries.txt,summaries.stamp,scores.json}
  if [[ -f $checkpoints/stamp && -z $(find "$checkpoints" -name '*.pt') ]]; then
    rm -r "$checkpoints" # that run failed before it saved anything
  elif [[ -e $checkpoints ]]; then
    number=1
    while [[ -e $checkpoints.$number ]]; do number=$((number + 1)); done
    mv "$checkpoints" "$checkpoints.$number"
    echo "the data or settings have changed; the earlier run is now in $checkpoints.$number"
  fi
  for earlier in "$checkpoints".[0-9]*; do
    if [[ ! -e $checkpoints ]] && can_resume "$earlier"; then
      mv "$earlier" "$checkpoints"
      echo "going back to the run in $earlier, which has these settings"
    fi
  done
fi

if is_finished; then
  echo "$checkpoints is up to date"
else
  mkdir -p "$checkpoints"
  rm -f "$checkpoints/finished" "$work"/{summaries.txt,summaries.stamp,scores.json}
  # With these, `pgsum export --data` can take this folder after the prepared data has changed.
  cp "$prepared/bin/dict.src.txt" "$checkpoints"
  copy_tokenizer "$prepared/bin" "$checkpoints"
  write_stamp "$checkpoints/updates" "$UPDATES"
  write_stamp "$checkpoints/stamp" "$stamp"
  repair_checkpoints

  limit="$UPDATES updates"
  [[ $hours == 0 ]] || limit="at most $limit or $MINUTES minutes"
  echo "training for $limit in $world_size process(es); the log is $work/train.log"
  [[ $hours != 0 ]] || ((gpus > 0 || UPDATES * BATCHES_PER_UPDATE < 100000)) ||
    echo "warning: without a GPU this will take weeks; the small preset takes minutes" >&2
  run_training "$@" 2>&1 | tee -a "$work/train.log" | show_validations ||
    stop_with_log fairseq-train "$work/train.log"
  write_stamp "$checkpoints/finished" "$UPDATES"
fi

pgsum export "$(best_checkpoint)" --data "$prepared/bin" --out "$work/model" \
  --beam "$BEAM" --max-length "$MAX_LENGTH" --length-penalty "$LENGTH_PENALTY" \
  --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE"
echo "the model is in $work/model"
