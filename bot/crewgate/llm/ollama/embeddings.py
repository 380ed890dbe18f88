"""An embedding model on an Ollama server."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, FiniteFloat

from crewgate.llm.hosts import OLLAMA
from crewgate.llm.model import ModelUnavailable
from crewgate.llm.transport import Transport, reported_faults, retried_while_busy


class _Answer(BaseModel):
    embeddings: list[list[FiniteFloat]]


@dataclass(frozen=True)
class OllamaEmbeddings:
    name: str
    transport: Transport

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text. The server cuts a text to the model's context."""
        request = {"model": self.name, "input": list(texts), "truncate": True}
        with reported_faults(OLLAMA, self.transport.url, f"embedding with {self.name}"):
            answer = retried_while_busy(lambda: self.transport.call("/api/embed", request))
            vectors = _Answer.model_validate(answer).embeddings
        if len(vectors) != len(texts) or not all(map(any, vectors)):
            raise ModelUnavailable(
                f"{self.name} did not give a vector for each text; choose another embeddingModel"
            )
        return vectors
