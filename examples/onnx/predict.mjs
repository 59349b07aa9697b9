// Predict with a bundle's ONNX file from Node.js.
//
//   npm install --ignore-scripts
//   node predict.mjs out/onnx/su.onnx 4.5 32 48 22

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import ort from "onnxruntime-node";

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [path, ...cells] = process.argv.slice(2);
const session = await ort.InferenceSession.create(path);
// onnxruntime's JavaScript interface does not give a file's metadata. The bundle's model.json has the same.
const { inputs, outputs, provenance } = JSON.parse(await readFile(join(dirname(path), "..", "model.json"), "utf8"));
if (cells.length !== inputs.length) fail(`Give a value for each of: ${inputs.map((c) => c.name).join(", ")}`);

const cautions = [
  ...outputs.filter((c) => c.accuracy?.has_skill === false).map((c) => `NO SKILL for ${c.name}.`),
  ...(provenance.cautions ?? []),
];
const row = inputs.map((column, index) => {
  const cell = cells[index].trim();
  const hasLabels = Object.keys(column.categories).length > 0;
  const value = hasLabels ? column.categories[cell] : Number(cell);
  if (cell === "" || !Number.isFinite(value)) fail(`"${cell}" is no value of ${column.name}.`);
  // The graph refuses unusable rows, but the range is for the caller to check.
  if (value < column.low || value > column.high) {
    cautions.push(`${column.name} is outside ${column.low} to ${column.high}.`);
  }
  return value;
});

const tensor = new ort.Tensor(session.inputMetadata[0].type, row, [1, row.length]);
const predictions = (await session.run({ inputs: tensor })).outputs.data;
if (predictions.some(Number.isNaN)) fail("The model refuses these inputs.");

for (const caution of cautions) console.log(caution);
outputs.forEach(({ name, unit, interval }, index) => {
  const value = predictions[index];
  console.log(`${name} = ${value.toFixed(2)} ${unit}`);
  if (interval) {
    const lower = Math.min(value, value * interval.lower_gain + interval.lower_offset);
    const upper = Math.max(value, value * interval.upper_gain + interval.upper_offset);
    console.log(`  ${Math.round(100 * interval.level)} % interval: ${lower.toFixed(2)} to ${upper.toFixed(2)}`);
  }
});
