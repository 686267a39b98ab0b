"""Beliefs with justifications: correct one fact and what followed from it repairs itself."""

from .agent import Agent, Dependencies, NarrowResult, Report, StepRecord
from .belief import Belief, Status
from .changes import Change, ChangeKind, Derived, Event, Pending, Propagation, Rederivation
from .conflict import Conflict, ConflictKind, Constraint, Resolution
from .contract import SYSTEM_PROMPT, Answer, Cite, Claim, ParsedResponse, Search, ToolCall, parse_response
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
from .models import AnthropicModel, CallableModel, Model, OpenAIModel, ScriptedModel, Usage
from .projector import Projection, Projector
from .proof import Proof, ProofDiff, ProofStep
from .reads import Reads
from .resolvers import AskHuman, PreferHigherConfidence, PreferNewest, PreferSource, Resolver
from .rules import Rule, rule
from .source import Source, SourceKind
from .stores import keygen, salvage, verify_sealed_proof, verify_store
from .tools import Tool, tool
from .trust import TrustPolicy
from .verify import CheckResult, Severity, VerificationReport, Verifier
from .view import View

__version__ = "0.1.0"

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
