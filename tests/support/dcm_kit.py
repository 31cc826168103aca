"""A dynamic causal model written apart from the product's, to make data and check predictions."""
import csv
import re
from pathlib import Path

import numpy as np
from scipy.linalg import expm

from harness import vol

REGIONS = ["EVC", "OFA", "PPA"]
INPUTS = ["visual", "faces", "places"]
TR = 2
BINS = 16

SHARED = """version 1
regions EVC, OFA, PPA
EVC <-> OFA
EVC <-> PPA
visual drives EVC
"""
MATCHED = "faces modulates EVC -> OFA\nplaces modulates EVC -> PPA\n"
SWAPPED = "faces modulates EVC -> PPA\nplaces modulates EVC -> OFA\n"
RIVALS = f"{SHARED}model matched\n{MATCHED}model swapped\n{SWAPPED}model none\n"


def unpack(parameters):
    """The matrices A, B and C from values named as in a table of posteriors."""
    a, b, c = np.zeros((3, 3)), np.zeros((3, 3, 3)), np.zeros((3, 3))
    for name, value in parameters.items():
        if match := re.fullmatch(r"([ABC])(?:\[(\w+)\])? (\w+)->(\w+)", name):
            kind, gate, source, target = match.groups()
            matrix = b[INPUTS.index(gate)] if gate else a if kind == "A" else c
            column = (INPUTS if kind == "C" else REGIONS).index(source)
            matrix[REGIONS.index(target), column] = value
    return a, b, c


def make_rates(parameters, levels):
    """The whole state equation, in z, s, ln f, ln v and ln q."""
    a, b, c = unpack(parameters)
    coupling = a + np.tensordot(levels, b, 1)
    np.fill_diagonal(coupling, -0.5 * np.exp(np.diag(coupling)))
    tau = 2 * np.exp([parameters.get(f"transit {region}", 0) for region in REGIONS])
    decay = 0.64 * np.exp(parameters.get("decay", 0))

    def rates(state):
        z, s = state.reshape(5, 3)[:2]
        f, v, q = np.exp(state.reshape(5, 3)[2:])
        outflow = v**(1 / 0.32)
        return np.concatenate([coupling @ z + c @ levels / 16,
                               z - decay * s - 0.32 * (f - 1),
                               s / f,
                               (f - outflow) / (tau * v),
                               (f * (1 - 0.6**(1 / f)) / 0.4 - outflow * q / v) / (tau * q)])
    return rates


def make_step(rates, nonlinear):
    """Advances a state by one bin: by the midpoint rule, or else linearised by complex steps."""
    dt = TR / BINS
    if nonlinear:
        return lambda state: state + dt * rates(state + dt / 2 * rates(state))
    system = np.zeros((16, 16))
    system[:15, :15] = np.transpose([rates(1e-20j * axis).imag * 1e20 for axis in np.eye(15)])
    system[:15, 15] = rates(np.zeros(15))
    step = expm(system * dt)[:15]
    return lambda state: step @ np.append(state, 1)


def predict(parameters, inputs, nonlinear=False, sampled_bin=7, echo=0.04):
    steps = {tuple(levels): make_step(make_rates(parameters, levels), nonlinear)
             for levels in np.unique(inputs, axis=0)}
    states = [np.zeros(15)]
    for levels in inputs[:-1]:
        states.append(steps[tuple(levels)](states[-1]))

    sampled = np.exp(states[sampled_bin::BINS])
    v, q, e = sampled[:, 9:12], sampled[:, 12:], np.exp(parameters.get("epsilon", 0))
    return 4 * (4.3 * 40.3 * 0.4 * echo * (1 - q) + e * 25 * 0.4 * echo * (1 - q / v)
                + (1 - e) * (1 - v))


def write_table(path, names, values):
    np.savetxt(path, values, "%.17g", "\t", header="\t".join(names), comments="")
    return path


def read_numbers(path):
    return np.loadtxt(path, skiprows=1)


def read_column(path, key, column):
    with open(path) as file:
        return {row[key]: float(row[column]) for row in csv.DictReader(file, delimiter="\t")}


def read_means(path="posterior.tsv"):
    return read_column(path, "parameter", "posterior_mean")


def simulate(changes, blocks=12, seed=0, noise=0.1):
    """Writes series.tsv, inputs.tsv and events.tsv. Returns the true parameters and the inputs."""
    truth = {"A EVC->OFA": 0.15, "A EVC->PPA": 0.1, "A OFA->EVC": -0.1, "A PPA->EVC": 0.05,
             "C visual->EVC": 0.6, **changes}
    inputs = np.zeros((blocks * 12 * BINS, 3))
    events = ["onset\tduration\ttrial_type"]
    for block in range(blocks):
        onset = 24 * block + 3
        inputs[8 * onset:8 * (onset + 12)] = [1, block % 3 == 0, block % 3 == 1]
        events.append(f"{onset}\t12\t{['faces', 'places', 'other things'][block % 3]}")

    bold = predict(truth, inputs)
    write_table("series.tsv", REGIONS,
                100 + bold + np.random.default_rng(seed).normal(0, noise, bold.shape))
    write_table("inputs.tsv", INPUTS, inputs)
    Path("events.tsv").write_text("\n".join(events) + "\n")
    return truth, inputs


def dcm(model, *words, series="series.tsv", timing=("--inputs", "inputs.tsv", "--tr", TR),
        status=0):
    """Fits the text of a model file. Returns the messages."""
    Path("model.txt").write_bytes(model.encode())
    return vol("dcm", series, "--models", "model.txt", *timing, *words, "-o", "posterior.tsv",
               "--comparison", "comparison.tsv", "--fitted", "predicted.tsv",
               "--report", "report.json", status=status).stderr
