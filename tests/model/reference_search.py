"""Algorithm 1 of Wang et al. (2022) for one sentence, on lists, with Transformers' rules for finishing."""

import math
from dataclasses import dataclass

from tests.model.reference import Reference, Token


@dataclass
class Hypothesis:
    ids: list  # From the tag on.
    fed: list  # Its tokens' states, as they were computed, beside the partners of that time.
    score: float


@dataclass
class Beam:
    """One language's search."""

    tag: list
    running: list
    finished: list

    def shown_to(self, rank, partner):
        if not self.running:
            return self.finished[0]
        return self.running[rank if partner == "rank" and rank < len(self.running) else 0]


def best(hypotheses, count):
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)[:count]


class ReferenceSearch:
    """`allowed(code, text, steps_left, token)` stands for a constraint."""

    def __init__(
        self,
        model,
        max_new_tokens,
        min_new_tokens=0,
        num_beams=1,
        length_penalty=1.0,
        early_stopping=False,
        partner="rank",
        allowed=None,
    ):
        self.network = Reference(model)
        self.eos = model.config.eos_token_id
        self.fewest, self.most = min_new_tokens, max_new_tokens
        self.size, self.penalty, self.early_stopping = num_beams, length_penalty, early_stopping
        self.partner = partner
        self.allowed = allowed or (lambda *_: True)

    def run(self, source, codes, given=None):
        """Each language's finished hypotheses, best first."""
        given = self.network.decode(source, given or {}, synchronous=False, given=given or ())
        tags = {code: self.network.tag(code, "decoder") for code in codes if code not in given}
        beams = {code: Beam(tag, [Hypothesis(tag[:1], [], 0.0)], []) for code, tag in tags.items()}
        memories = self.network.encode(source, beams)
        for time in range(self.most):
            self.feed(beams, given, time, memories)
            for code, beam in beams.items():
                if beam.running:
                    self.advance(beam, [new for old in beam.running for new in self.extend(code, beam, old)])
        return {code: beam.finished for code, beam in beams.items()}

    def feed(self, beams, given, time, memories):
        live = [(code, rank, h) for code, beam in beams.items() for rank, h in enumerate(beam.running)]
        for code, _, hypothesis in live:
            hypothesis.fed = [*hypothesis.fed, Token(hypothesis.ids[-1], time, code)]
        for code, rank, hypothesis in live:
            token = hypothesis.fed[-1]
            token.own = hypothesis.fed
            others = [c for c in beams if c != code and self.network.config.reads_partners]
            token.partners = [beams[c].shown_to(rank, self.partner).fed for c in others]
            token.partners += [self.network.within_reach(tokens, time, True) for tokens in given.values()]
        self.network.run("decoder", [hypothesis.fed[-1] for *_, hypothesis in live], memories)

    def extend(self, code, beam, hypothesis):
        ids, written = hypothesis.ids, len(hypothesis.ids) - 1
        if len(ids) < len(beam.tag):
            yield Hypothesis(beam.tag[: len(ids) + 1], hypothesis.fed, hypothesis.score)
            return
        for token, log_prob in enumerate(self.network.logits(hypothesis.fed[-1]).log_softmax(0).tolist()):
            too_early = token == self.eos and written < self.fewest
            if not too_early and self.allowed(code, ids[len(beam.tag) :], self.most - written, token):
                yield Hypothesis([*ids, token], hypothesis.fed, hypothesis.score + log_prob)

    def advance(self, beam, candidates):
        written, running = len(beam.running[0].ids), []
        for rank, candidate in enumerate(best(candidates, 2 * self.size)):
            if candidate.ids[-1] != self.eos and written < self.most:
                running.append(candidate)
            elif rank < self.size:
                candidate.score /= written**self.penalty
                beam.finished = best([*beam.finished, candidate], self.size)
        beam.running = running[: self.size]
        if running and len(beam.finished) == self.size:
            length = self.most if self.early_stopping == "never" and self.penalty > 0 else written
            hope = running[0].score / length**self.penalty
            if self.size == 1 or self.early_stopping is True or hope <= beam.finished[-1].score:
                beam.running = []


def every_translation(network, source, code, most, length_penalty):
    """All that a lone language can write in `most` tokens, as (score, ids), best first."""
    found, prefixes = [], [[]]
    for length in range(1, most + 1):
        longer = []
        for prefix in prefixes:
            log_probs = network.score(source, {code: [*prefix, 0]})[code].log_softmax(dim=1).tolist()
            for token in range(len(log_probs[0])):
                ids = [*prefix, token]
                if token == network.config.eos_token_id or length == most:
                    total = math.fsum(row[id] for row, id in zip(log_probs, ids, strict=True))
                    found.append((total / length**length_penalty, ids))
                else:
                    longer.append(ids)
        prefixes = longer
    return sorted(found, reverse=True)
