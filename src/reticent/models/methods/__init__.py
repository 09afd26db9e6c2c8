"""The field's recommenders, and the default model's ratings. `kinds` names them, and docs/methods.md describes them."""
