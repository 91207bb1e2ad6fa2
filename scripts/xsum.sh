#!/usr/bin/env bash
# The whole recipe, for XSum or any other corpus. Running it again resumes.
# It leaves WORK/model, WORK/summaries.txt and WORK/scores.json.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -ge 2 ]] || fail "usage: [PRESET=name] $0 DATA WORK [FAIRSEQ_TRAIN_FLAGS...]"

((${NODE_RANK:-0} == 0)) || fail "on several nodes, run prepare.sh once, then train.sh on each"

"$BASH" "$scripts/prepare.sh" "$1" "$2"
export PGSUM_SETTINGS_SHOWN=yes
"$BASH" "$scripts/train.sh" "$2" "${@:3}"
"$BASH" "$scripts/generate.sh" "$2"
"$BASH" "$scripts/evaluate.sh" "$2"
