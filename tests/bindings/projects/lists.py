LIST = """\
# Projects

```yaml
projects:
  - id: "0014"
    title: "Ironman Training"   # for February
    status: planned  # since Monday
    files:
      spec: null
      plan: .ai/projects/tri-training/ironman/plan.md
    tags: [health, ui]
    owner: sam

  # Low priority
  - id: 0015
    title: Slack gateway builder
    status: on_hold
    notes: |
      # A heading
      - id: "0099"
      ```
```

- id: 8
  title: 'Café gateway'
  status: 'spec-draft'

## Next Available Number

**0016** - take this one
"""


def entry(*lines, id="0001"):
    return "\n".join([f'- id: "{id}"', "  title: One", "  status: planned", *(f"  {line}" for line in lines), ""])
