"""Beliefs with justifications: correct one fact and what followed from it repairs itself."""

from importlib import import_module
from typing import TYPE_CHECKING

from .belief import Belief, Status
from .changes import Change, ChangeKind, Derived, Event, Pending, Propagation, Rederivation
from .conflict import Conflict, ConflictKind, Constraint, Resolution
from .documents.readers import read_file
from .embedding import LocalEmbedder
from .errors import (
    CircularDefeatError,
    CitationError,
    ContractViolation,
    CorollaryError,
    DocumentError,
    FigureError,
    FormulaError,
    InvalidKeyError,
    ModelError,
    ModelRefusalError,
    NotBelievedError,
    ReadOnlyError,
    RuleError,
    UnknownBeliefError,
    UnresolvedConflictError,
    VerificationError,
)
from .justification import Justification, JustificationKind
from .kernel import BeliefBase
from .ledger import Outcome, SourceRecord, TrustLedger
from .proof import Proof, ProofDiff, ProofStep
from .reads import Reads
from .resolvers import AskHuman, PreferHigherConfidence, PreferNewest, PreferSource, Resolver
from .rules import Rule, rule
from .source import Source, SourceKind
from .stores import keygen, salvage, verify_sealed_proof, verify_store
from .trust import TrustPolicy
from .verify import CheckResult, Severity, VerificationReport, Verifier
from .view import View

if TYPE_CHECKING:
    from .agent import Agent, Dependencies, NarrowResult, Report, StepRecord
    from .contract import SYSTEM_PROMPT, Answer, Cite, Claim, ParsedResponse, Search, ToolCall, parse_response
    from .models import AnthropicModel, CallableModel, Model, OpenAIModel, ScriptedModel, Usage
    from .projector import Projection, Projector
    from .tools import Tool, tool

__version__ = "0.2.0"

__all__ = [
    "SYSTEM_PROMPT",
    "Agent",
    "Answer",
    "AnthropicModel",
    "AskHuman",
    "Belief",
    "BeliefBase",
    "CallableModel",
    "Change",
    "ChangeKind",
    "CheckResult",
    "CircularDefeatError",
    "CitationError",
    "Cite",
    "Claim",
    "Conflict",
    "ConflictKind",
    "Constraint",
    "ContractViolation",
    "CorollaryError",
    "Dependencies",
    "Derived",
    "DocumentError",
    "Event",
    "FigureError",
    "FormulaError",
    "InvalidKeyError",
    "Justification",
    "JustificationKind",
    "LocalEmbedder",
    "Model",
    "ModelError",
    "ModelRefusalError",
    "NarrowResult",
    "NotBelievedError",
    "OpenAIModel",
    "Outcome",
    "ParsedResponse",
    "Pending",
    "PreferHigherConfidence",
    "PreferNewest",
    "PreferSource",
    "Projection",
    "Projector",
    "Proof",
    "ProofDiff",
    "ProofStep",
    "Propagation",
    "ReadOnlyError",
    "Reads",
    "Rederivation",
    "Report",
    "Resolution",
    "Resolver",
    "Rule",
    "RuleError",
    "ScriptedModel",
    "Search",
    "Severity",
    "Source",
    "SourceKind",
    "SourceRecord",
    "Status",
    "StepRecord",
    "Tool",
    "ToolCall",
    "TrustLedger",
    "TrustPolicy",
    "UnknownBeliefError",
    "UnresolvedConflictError",
    "Usage",
    "VerificationError",
    "VerificationReport",
    "Verifier",
    "View",
    "keygen",
    "parse_response",
    "read_file",
    "rule",
    "salvage",
    "tool",
    "verify_sealed_proof",
    "verify_store",
]

# The agent's side is imported when first used, so that a command on a base does not wait for it.
_LATE = ("tools", "models", "contract", "projector", "agent")

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        if name in _LATE:
            return import_module(f"{__name__}.{name}")
        for late in _LATE if name in __all__ else ():
            if name in (module := import_module(f"{__name__}.{late}")).__all__:
                globals()[name] = found = getattr(module, name)
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__, *_LATE})
