"""The fields that the `full` prompt declares, which articles, pages and reports know by name."""

CAUSE_KIND = "cause_kind"
FIX_KIND = "fix_kind"
DIAGNOSIS = "diagnosis"  # The steps that showed the cause.
