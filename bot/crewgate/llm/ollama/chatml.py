"""The ChatML prompt format, as an Ollama template."""

STOP = "<|im_end|>"
NO_THINKING = "<think>\n\n</think>\n"  # an empty thinking block makes the model answer at once


def template(opening: str = "") -> str:
    """`opening` starts each reply. A last message of the assistant's stays open, to be continued.

    Ollama's own ChatML template closes it.
    """
    assistant = "<|im_start|>assistant\n" + opening
    return (
        "{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}"
        '{{ if eq .Role "assistant" }}'
        + assistant
        + "{{ .Content }}{{ if not $last }}<|im_end|>\n{{ end }}"
        '{{ else }}<|im_start|>{{ if eq .Role "system" }}system{{ else }}user{{ end }}\n'
        "{{ .Content }}<|im_end|>\n{{ if $last }}" + assistant + "{{ end }}{{ end }}{{ end }}"
    )
