"""Every name, method and parameter that programs are written against. Nothing here may be taken away."""

import dataclasses
import importlib
import inspect
import re

import pytest

# `Name(parameters): members`, where a member is an attribute or `method(parameters)`. Parameters before `*`
# keep their positions, and one with `=` keeps that default.
SURFACE = {
    "solvi": """
Catalog(): fn check extract rule parts rules
Question(name, text, answer=None, requires, uses=None, min_confidence=None)
Answer: yes_no() choice(options) ordinal(levels) multi(options)
AnswerType: kind options
Quote(value, start, end, source='doc', confidence=1.0)
Decision(value, probs)
Fail: reasons
System(catalog, questions, *, workers=1, input_model=None, storage=None, timeout=None, early_exit=True)
System: ask(init_state, questions=None, *, workers=None, store=True, early_exit=None)
System: aask(init_state, questions=None, *, store=True, timeout=None, speculate=False, early_exit=None)
System: facts_for(state) fingerprint() catalog questions storage stats
Response: results values flow trace safeguards confidence complete ms stored_id state_text()
Response: audit(question=None) report(format='md') to_dict() model_dump(mode='python') to_json()
Response: model_validate(data, catalog=None) from_json(s, catalog=None)
Response: counterfactual(question, max_changes=2, over=None, target=None, domains=None, system=None)
Result: answer confidence why status guard source kind provenance probs
Trace: init init_hash records skipped rejected timings fingerprint early_exit
Trace: replay(catalog, flow=None, trust_models=False)
Record: step kind name inputs value quote confidence error provenance model probs extra prev hash
TraceStorage: save(response, meta=None) get(id, system=None) record(id) iter query head()
TraceStorage: verify(anchor=None) replay_all(system, trust_models=False) report close()
JSONLStorage(path, system=None, clock=None)
SQLiteStorage(path, system=None, clock=None)
PostgresStorage(path, system=None, clock=None)
MISSING
FactTypeError
    """,
    "solvi.strategist": "PlanError",
    "solvi.search": """
search(system, state, question, space, *, into=None, objective=None, maximize=True, prune=(), keep=1)
search(*, budget=10000, accept='checks', store=True, hold=True)
search(*, strategy, audit, explain, time_limit, cancel, resume, progress, workers, executor)
Tree(root, children, complete=None, bound=None, key=None)
SearchRun(question, into, space, best=None, value=None, response=None, kept, asked=0, accepted=0)
SearchRun(*, rejected, pruned, exhausted=False, budget=0, objective=None, maximize=True, prune)
SearchRun(*, bound=None, keep=1, held, escalation=None, seconds=0.0)
SearchRun: exact why_exact undecided broken conflict nearest best_possible to_dict()
SearchRun: from_dict(data, catalog=None) replay(system, accept='checks', objective=None, trust_models=False)
    """,
    "solvi.planning": """
solve(catalog, state, shape, *, into='plan', time_limit=10, seed=0, budget=None, prune=(), start=None)
solve(*, pinned=(), change_cost=0, workers=1, executor=None, storage=None, progress=False, cancel=None)
review(catalog, state, plan, *, shape=None, into='plan')
Grid(rows, columns, values)
Routes(items, vehicles, optional=())
Order(items)
Assign(values)
rows(fact)
columns(fact)
counts(fact)
groups(fact, by=None)
Review: plan legal broken cost costs changes replay(catalog) to_dict()
Review: to_html(path=None, *, title=None, points=None, depot=None) to_csv(path=None) to_frame()
read_csv(path, columns)
read_plan(path, shape)
PlanRun: nearest history exact why_exact conflict why_conflict from_dict(data, catalog=None)
    """,
    "solvi.refine": """
refine(system, state, question, propose=None, *, into='proposal', rounds=3, accept='checks')
refine(*, feedback=None, feedback_into=None, history=None, store=True)
Refinement: accepted proposal rounds response result escalation to_dict() from_dict
Refinement: replay(system, accept=None, feedback=None, trust_models=False)
Round: index proposal response accepted failed causes error stored_id reasons feedback
accepted(res, question, accept='checks')
failed_checks(res, question=None)
causes(res, question)
Failed(check, hard, reasons, governs)
Fail
    """,
    "solvi.storage": "open_storage(where, system=None)",
    "solvi.diff": "diff(storage, system, confidence=0.01, limit=None)",
    "solvi.testing": "run_path(paths) \n run_case(system, case, state)",
    "solvi.check": "lint(system_or_catalog, strict=False)",
    "corollary": """
BeliefBase(*, trust=None, clock=None, rules=(), constraints=(), ledger=None)
BeliefBase: assert_(key, value, *, source='human:user', claim='', confidence=None, valid_until=None)
BeliefBase: assert_(*, ttl=None, half_life=None, origin=None, supersede=False, metadata=None)
BeliefBase: assume(key, value, *, by='user') add_document(name, text) documents
BeliefBase: cite(key, value, *, document, quote, claim='', confidence=None, check_value=True)
BeliefBase: register_rule(rule, *, replace=False) rules
BeliefBase: derive(key, rule, inputs, *, unless=(), claim='', metadata=None)
BeliefBase: justify(key, value, *, antecedents, source, claim='', formula=None, confidence=None)
BeliefBase: justify(*, unless=(), inputs=None, note='', metadata=None)
BeliefBase: retract(key_or_ref, *, reason='', fault='none') restore(key_or_ref)
BeliefBase: propagate(*, rederive=None, include_kept=False, max_rounds=100, recompute_formulas=False)
BeliefBase: changes(*, include_kept=False) refresh() stale() now()
BeliefBase: add_constraint(constraint_or_name, keys=None, predicate=None, *, description='')
BeliefBase: conflicts() conflicted_keys() resolve_conflicts(resolver, *, max_rounds=10)
BeliefBase: resolve(conflict, *, keep=None, retract=None, reason='', learn=False)
BeliefBase: status(key_or_ref) get(key, default=None) value(key) latest(key) revisions(key)
BeliefBase: __getitem__ __contains__ __len__ __iter__ keys(status) beliefs(status)
BeliefBase: confidence(key_or_ref) reliability(source) record_outcome(source, correct, *, reason='')
BeliefBase: faded(threshold=None) valid_until(key_or_ref) support(key_or_ref) justifications(key_or_ref)
BeliefBase: dependents(key_or_ref, *, transitive=True) why_out(key_or_ref) explain(key_or_ref)
BeliefBase: proof(keys_or_refs) history transcript() trust ledger to_dict() save(path) load(path)
BeliefBase: from_dict(data, *, rules=(), constraints=(), trust=None, clock=None)
BeliefBase: retract_source(source, *, reason='', fault='none') replace_document(name, text) what_if()
BeliefBase: open(path_or_url, *, rules=()) batch() sync() as_of(when) replay() erase(key)
Rederivation(belief, justification, inputs, missing)
Derived(value, claim='', formula=None, confidence=None, antecedents=None)
Event(at, action, ref, detail)
TrustLedger(*, prior_weight=10.0, memory_half_life=None, max_history=10000)
TrustLedger: record(source, correct, *, at=None, reason='') reliability(source, prior, *, at=None)
TrustLedger: weighted(source, *, at=None) record_of(source, *, at=None) outcomes(source) sources()
TrustLedger: reset(source=None) to_dict() from_dict save(path) load(path) version
Outcome(at, correct, reason)
SourceRecord(source, correct, wrong, weighted_correct, weighted_total, last_outcome)
Belief(key, value, source, revision=1, claim='', confidence=1.0, created_at, metadata)
Belief: ref text to_dict() from_dict
Source(kind, name, detail): tool(name, args=None, *, origin=None) human(name='user') model(name)
Source: document(name, quote=None, *, origin=None) rule(name) assumption(name='user') parse
Source: grounded id origin args quote with_origin(origin)
SourceKind: TOOL DOCUMENT HUMAN MODEL RULE ASSUMPTION
Status: IN OUT
Justification: id conclusion kind antecedents unless inputs source rule formula confidence valid_until
Justification: half_life note created_at is_premise rederivable expired(now) freshness(now) describe()
JustificationKind: PREMISE RULE MODEL
Change(kind, belief, reason): key ref
ChangeKind: IN OUT KEPT
Pending(belief, reason)
Propagation: pending conflicts rederived retracted added kept settled of_kind(kind) __len__ __getitem__
rule(fn=None, *, name=None, confidence=1.0, description=None)
Rule(name, fn, confidence=1.0, description='')
tool(fn=None, *, name=None, trust='high', ttl=None, half_life=None, origin=None, description=None)
Tool: bind(args) default_key(args) parameters_schema() describe()
TrustPolicy(sources, tool_levels, overrides, min_confidence=0.0, source_rank, corroboration=True)
TrustPolicy: confidence_for(source) tool_confidence(trust) rank(source) from_mapping(mapping)
Conflict(id, kind, subject, beliefs, description, proofs): keys refs explain()
ConflictKind: VALUE CONSTRAINT
Constraint(name, keys, predicate, description='')
Resolution(conflict_id, retract, reason, authoritative=False)
PreferHigherConfidence(margin=0.0)
PreferNewest()
PreferSource(order=None)
AskHuman(ask, *, learn=True)
Proof(roots, steps, created_at): build(kb, keys) __iter__ __len__ __contains__ step(key_or_ref) by_ref
Proof: premises derived valid render(*, show_sources=True, ascii=False) to_mermaid() to_dot() to_html()
Proof: to_dict() to_json() from_dict from_json diff(other) verify(kb=None, *, checks=None, at=None) digest
ProofDiff(added, removed, changed, status_changed)
ProofStep(belief, status, confidence, justification): ref antecedents is_premise
Verifier(checks=None): verify(proof, *, kb=None, at=None)
VerificationReport(results): ok __bool__ errors warnings raise_for_errors()
CheckResult(check, passed, message, ref=None, severity)
Severity: ERROR WARNING
Agent(model, beliefs=None, tools=(), *, documents=None, rules=(), trust=None, projector=None)
Agent(*, dependencies='conservative', resolver=None, max_steps=12, repair_attempts=2, self_consistency=1)
Agent(*, learn_from_checks=True, instructions='', system_prompt, recompute_formulas, on_step)
Agent: run(task, *, max_steps=None, instructions='', scope=None) repair(*, include_kept=False)
Agent: reverify(*, include_kept=False) narrow(key) arun(task) arepair() areverify()
Agent: kb beliefs model tools projector dependencies resolver
Report: task key kb completed steps changes error belief answer stale proof rejections
Report: verify(checks=None, *, raise_on_error=False)
StepRecord(index, prompt, response, accepted, rejected)
NarrowResult(key, kept, pruned, calls)
Dependencies: CONSERVATIVE DECLARED
Projector(*, max_beliefs=500, min_confidence=None, max_document_chars=50000, show_sources=True, relevant)
Projector: select(kb, scope=None) project(kb, *, task, tools=(), feedback=(), scope=None)
Projector: project(*, instructions='', include_documents=True)
Projection(text, visible): refs keys belief(key)
SYSTEM_PROMPT
parse_response(text)
ParsedResponse(actions, errors)
ToolCall(tool, args, key, claim)
Cite(document, quote, key, value, claim)
Claim(key, value, claim, follows_from, formula, confidence)
Answer(text, follows_from, confidence)
Model: name complete(system, prompt)
AnthropicModel(model, *, max_tokens=16000, effort='high', structured=False, fallbacks, client=None)
OpenAIModel(model, *, json_mode=True, client=None)
CallableModel(fn, name='callable')
ScriptedModel(responses=(), *, name='scripted')
CorollaryError
InvalidKeyError
UnknownBeliefError
NotBelievedError
UnresolvedConflictError
CircularDefeatError
CitationError
FormulaError
RuleError
ContractViolation: errors
ModelError
ModelRefusalError
VerificationError
    """,
    "corollary.verify": """
Check
VerificationContext(at, kb, documents, rules)
StructureCheck
GroundingCheck
ArithmeticCheck(rel_tol=1e-06)
CitationCheck
TemporalCheck
NumericProvenanceCheck(ignore_below=13, ignore_years=True)
DEFAULT_CHECKS
    """,
    "corollary.contract": "CONTRACT_SCHEMA \n extract_json \n ParsedResponse",
    "corollary.formula": "evaluate(formula, values) \n formula_keys(formula) \n FUNCTIONS",
    "corollary.models": "resolve_model(spec) \n Call",
}

ITEM = re.compile(r"(\w+)(?:\(((?:[^()]|\(\))*)\))?")


def check_parameters(target, listed):
    parameters, positional = inspect.signature(target).parameters, True
    order = [name for name in parameters if name != "self"]
    for place, item in enumerate(filter(None, listed.split(", "))):
        name, _, default = item.partition("=")
        if name == "*":
            positional = False
            continue
        assert name in parameters
        assert not positional or order[place] == name
        assert not default or repr(parameters[name].default) == default, name


def has_member(cls, name):
    if hasattr(cls, name) or any(name in getattr(base, "__annotations__", ()) for base in cls.__mro__):
        return True
    set_up = () if dataclasses.is_dataclass(cls) else cls.__init__.__code__.co_names
    return name in set_up


@pytest.mark.parametrize("module", SURFACE)
def test_the_product_has_all_of_it(module):
    namespace = importlib.import_module(module)
    for line in SURFACE[module].strip().splitlines():
        (name, parameters), *members = ITEM.findall(re.sub(r"^\s*(\w+(\(.*?\))?):", r"\1", line))
        assert name in namespace.__all__, line
        owner = getattr(namespace, name)
        if parameters:
            check_parameters(owner, parameters)
        for member, parameters in members:
            assert has_member(owner, member), f"{name}.{member}"
            if parameters:
                check_parameters(getattr(owner, member), parameters)
