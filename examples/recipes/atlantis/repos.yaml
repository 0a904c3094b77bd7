# Atlantis's server-side configuration. The image needs willjoin, whose Linux archive wants the Debian one.
repos:
  - id: /.*/
    workflow: willjoin
workflows:
  willjoin:
    plan:
      steps:
        - init
        - plan
        - show
        - run: willjoin check "$SHOWFILE" "$PLANFILE" --only-new --suggest
    # A failed step leaves the plan file behind, so the check guards the apply too.
    apply:
      steps:
        - show
        - run: willjoin check "$SHOWFILE" "$PLANFILE" --only-new --suggest
        - apply
