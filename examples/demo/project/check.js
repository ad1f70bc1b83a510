import { median } from "./stats.js";

const cases = [
  [[3, 1, 2], 2],
  [[4, 1, 3, 2], 2.5],
  [[9, 100, 10], 10],
];

for (const [numbers, expected] of cases) {
  const actual = median(numbers);
  if (actual !== expected) process.exitCode = 1;
  console.log(`${actual === expected ? "ok  " : "FAIL"} median(${numbers}) is ${actual}, expected ${expected}`);
}
