// Keys for the review form, which works without them.
"use strict";

const form = document.getElementById("answers");
const questions = [...form.querySelectorAll(".question")];
const record = document.getElementById("record");
const reason = form.elements.reason;
const answerOf = (question) => question.querySelector(":checked")?.value;
// One past the last question once all are answered, so that a stray key changes nothing.
let current = 0;

function point(index) {
  current = index;
  questions.forEach((question, at) => question.classList.toggle("current", at === index));
}

function moveTo(index) {
  point(Math.max(0, Math.min(index, questions.length)));
  const question = questions[current];
  if (question) {
    (question.querySelector(":checked") ?? question.querySelector("input")).focus();
    return;
  }
  const saidNo = questions.some((one) => "noNeedsReason" in one.dataset && answerOf(one) === "no");
  (saidNo && !reason.value.trim() ? reason : record).focus();
}

function answer(value) {
  if (!questions[current]) return;
  questions[current].querySelector(`[value="${value}"]`).checked = true;
  moveTo(current + 1);
}

const keys = new Map([
  ["y", () => answer("yes")],
  ["n", () => answer("no")],
  ["j", () => moveTo(current + 1)],
  ["k", () => moveTo(current - 1)],
  ["r", () => reason.focus()],
  ["s", () => document.getElementById("skip")?.click()],
]);

document.addEventListener("keydown", (event) => {
  // A key that is held down would run on into the next question, or the next pair.
  if (event.repeat || event.altKey || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && !event.target.closest("a")) {
      event.preventDefault();
      record.click();
    }
  } else if (event.target.matches("textarea, select")) {
    if (event.key === "Escape") event.target.blur();
  } else if (keys.has(event.key.toLowerCase())) {
    event.preventDefault();
    keys.get(event.key.toLowerCase())();
  }
});

questions.forEach((question, at) => question.addEventListener("focusin", () => point(at)));
const open = questions.findIndex((question) => !answerOf(question));
point(open < 0 ? questions.length : open);
// After a refusal, so that typing the missing reason sets off no keys.
form.querySelector('[aria-invalid="true"]:is(input, textarea)')?.focus();
document.getElementById("keys").hidden = false;
