#!/usr/bin/env bash
# Stage 4: score WORK/summaries.txt, beside the baselines too, leaving WORK/scores.json.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 1 ]] || fail "usage: $0 WORK"
open_work_folder "$1"
bookkeeping stamps follows "$work/summaries.stamp" "$prepared/stamp" ||
  fail "$work holds no summaries of its prepared data; run generate.sh WORK first"

pgsum score --hypotheses "$work/summaries.txt" --references "$prepared/bin/test.summary" \
  --documents "$prepared/bin/test.document" --out "$work/scores.json" --overwrite
bookkeeping results beside_baselines "$work"
