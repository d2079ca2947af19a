// Shows each command from commands.js as a form with a Copy button. A "blank" is a value in a command that the reader
// has to type, and the form has a field for each one.
//
// All the scripts share one scope: `el` and the general helpers are in dom.js.

const COPIED_MS = 1500; // How long the button says "Copied".
// Matches text that cannot be quoted in a way that works in all of Windows' shells. Such text has a double quote or
// one of ` $ % !, or it ends in a backslash.
const UNQUOTABLE_ON_WINDOWS = /["“”`$%!]|\\$/;

function commandList(...commands) {
  return onlyIf(hasContent(commands), el("ul.commands", nonEmptyItems(commands).map(commandItem)));
}

/** One command's form. `purpose` is its label, and `words` is the part of the command that comes before the blanks. */
function commandItem({ purpose, words, blanks }) {
  const fields = blanks.map(blankField);
  const flagsAndFields = blanks.map(({ flag = "" }, index) => [` ${flag}`, fields[index]]);
  const line = el("code", words, flagsAndFields);
  const button = el("button", { "aria-label": `Copy: ${words}` }, "Copy");
  // The browser submits a form only when its fields are valid, and otherwise points at the one that is not.
  const submit = (event) => {
    event.preventDefault();
    const typedArguments = blanks.map((blank, index) => shellArgument(blank, fields[index].value.trim()));
    // DATA.invocation runs the program, and comes before `words`. It is copied, but is too long to show in the form.
    copyToClipboard([DATA.invocation, words, ...typedArguments].join(" "), button);
  };
  return el("li", el("form", { submit }, el("span.label", purpose), line, button));
}

/** The input field for one blank. It is valid once it holds some text that can be quoted. */
function blankField({ label }) {
  const checkQuotable = ({ target }) => {
    const isUnquotable = DATA.isWindows && UNQUOTABLE_ON_WINDOWS.test(target.value.trim());
    target.setCustomValidity(isUnquotable ? 'Leave out " ` $ % and !, or type the command yourself.' : "");
  };
  const notOnlySpaces = ".*\\S.*";
  const settings = { required: "", pattern: notOnlySpaces, autocomplete: "off", dir: "auto" };
  return el("input", settings, { placeholder: label, "aria-label": label, input: checkQuotable });
}

/** The text that the reader typed into a blank, quoted for the shell, after the blank's flag if it has one. */
function shellArgument({ flag }, text) {
  // In sh, a single quote inside single quotes is written '\''.
  const quoted = DATA.isWindows ? `"${text}"` : `'${text.replaceAll("'", "'\\''")}'`;
  if (flag) return flag + quoted; // A flag ends with its own separator, as in "--why " or "--set amount=".
  return text.startsWith("-") ? `-- ${quoted}` : quoted; // The -- keeps the text from being taken for a flag.
}

async function copyToClipboard(line, button) {
  try {
    await navigator.clipboard.writeText(line);
    button.textContent = "Copied";
    announce("Copied the command");
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  } catch {
    // The browser has refused access to the clipboard, so show the whole line and select it for copying by hand.
    button.form.querySelector(".whole")?.remove();
    const whole = button.form.appendChild(el("code.whole", line));
    getSelection().selectAllChildren(whole);
    announce("Selected the command");
  }
}
