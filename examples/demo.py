"""What does it cost to miss no malignant tumour? Two proofs, a certificate and a picture."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from oddmodels import Problem, Result, certify, load_dataset, rules, solve, verify
from oddmodels.plotting import plot_diagram

data = load_dataset("breast-cancer")
malignant = data.y == "malignant"


def mistakes(result: Result) -> str:
    alarm = result.predict(data.X) == "malignant"
    return f"{(malignant & ~alarm).sum()} missed, {(alarm & ~malignant).sum()} false alarms"


free = Problem(data.X, data.y, skeleton="1-2", split_cost=0.005)
safe = free.replace(rules=[rules.min_recall("malignant", 1.0)])
results = {"Fewest errors": solve(free), "No malignant tumour missed": solve(safe)}

print(f"Wisconsin breast cancer data: {len(data.y)} tumours, {malignant.sum()} of them malignant.")
figure = Figure(figsize=(12, 4.5), layout="constrained")
for ax, (title, result) in zip(figure.subplots(1, 2), results.items()):
    print(f"\n{title}: {mistakes(result)}\n{result.summary()}")
    plot_diagram(result, ax).set_title(f"{title}: {mistakes(result)}")

before, after = results.values()
print(f"\nThe rule costs {after.errors - before.errors} more errors. Status: {after.status}.")

Path("build").mkdir(exist_ok=True)
certify(safe, after, "build/demo.cert")
print("\nThat proof is now in build/demo.cert. An independent checker reads it:")
print(verify("build/demo.cert", data.X, data.y), end="\n\n")
figure.savefig("build/demo.png", dpi=130)
print("The picture is build/demo.png.")
