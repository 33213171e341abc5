"""Anthropic Messages requests as Gemini or Vertex generateContent requests, and the answers back. No I/O, no state.

A `Translator` turns one request into a `Translation`, which holds what to send and reads what comes back.
"""

from toolledger.wires.translation.errors import TranslatedResponse, translate_error
from toolledger.wires.translation.stream import StreamTranslator
from toolledger.wires.translation.tools import why_left_out
from toolledger.wires.translation.translator import Translation, Translator

__all__ = ["StreamTranslator", "TranslatedResponse", "Translation", "Translator", "translate_error", "why_left_out"]
