# shellcheck shell=bash
# The extractor's two phases: from labels, then from rewards. It is sourced by train.sh, once the
# checkpoint $writer can rewrite sentences. It sets $phase and $extractor, the flags for export.

: "${prepared:?}" "${checkpoints:?}" "${writer:?}"
shared=(
  --arch sentence_extractor --embed-dim "$EMBEDDING_WIDTH" --filters "$EXTRACTOR_FILTERS"
  --hidden-size "$EXTRACTOR_WIDTH" --usual-sentences "${usual_sentences:?}"
  --most-sentences "${most_sentences:?}" --optimizer fused_adam --clip-norm 2
  --lr-scheduler "$SCHEDULE" --keep-interval-updates 1 "${schedule[@]:?}"
)
# shellcheck disable=SC2034
update=(1 "$EXTRACTOR_BATCH_TOKENS" "$EXTRACTOR_BATCH_DOCUMENTS" 1)

# Trains the phase named $1 for $2 updates. Its folder is named after all that it depends on.
train_extractor() {
  local every=$((UPDATES_PER_CHECKPOINT < $2 / 5 ? UPDATES_PER_CHECKPOINT : ($2 + 4) / 5)) sum
  sum=$(echo "$phase ${shared[*]} $EXTRACTOR_BATCH_DOCUMENTS $EXTRACTOR_BATCH_TOKENS $depends_on $2" | cksum)
  phase=$1-${sum%% *}
  train_phase "$checkpoints/$phase" "$2" "${shared[@]}" \
    --save-interval-updates "$every" --validate-interval-updates "$every" \
    --warmup-updates $((WARMUP_UPDATES < $2 / 10 ? WARMUP_UPDATES : $2 / 10)) "${@:3}"
}

writer_phase=$phase phase='' depends_on=$EXTRACTOR_LEARNING_RATE
train_extractor extract "$EXTRACTOR_UPDATES" --lr "$EXTRACTOR_LEARNING_RATE" \
  --task sentence_extraction --criterion sentence_labels

if ((REINFORCE_UPDATES > 0)); then
  supervised=$(best_checkpoint "$phase") frozen=$checkpoints/rewriter
  lengths=(--min-length "$MIN_LENGTH" --max-length "$MAX_LENGTH" --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE")
  # Other nodes reach fairseq-train sooner, and wait there for the first.
  ((NODE_RANK > 0)) || pgsum export "$writer" --data "$prepared/bin" --out "$frozen" --overwrite "${lengths[@]}"
  depends_on="$REINFORCE_LEARNING_RATE $writer_phase $UPDATES ${lengths[*]}"
  start=$supervised train_extractor reinforce "$REINFORCE_UPDATES" --lr "$REINFORCE_LEARNING_RATE" \
    --task sentence_reinforcement --rewriter "$frozen" --criterion actor_critic --learned-stop \
    --best-checkpoint-metric reward --maximize-best-checkpoint-metric
fi
# shellcheck disable=SC2034
extractor=(--extractor "$(best_checkpoint "$phase")")
