// The form that takes a token.

import { h } from "./dom.js";
import { t } from "./language.js";
import { languageButton, logo } from "./shell.js";

/** @param {import("./dom.js").Child} problem @param {(token: string) => void} signIn */
export function signInForm(problem, signIn) {
  const onsubmit = (/** @type {Event & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    signIn(event.target.querySelector("input")?.value.trim() ?? "");
  };
  // The field has no name, so that no submission could ever put it in an address.
  return h(
    "main.sign-in",
    { key: "sign-in" },
    h(
      "form.card",
      { onsubmit },
      h("header", null, h("h1.brand", null, logo()), languageButton()),
      h("p", null, t("signIn.how")),
      h("pre.command", null, "sluice token"),
      h("label", { for: "token" }, t("signIn.token")),
      h("input", { id: "token", type: "password", required: true, autocomplete: "off" }),
      h("p.refusal", { role: "alert" }, problem),
      h("button.primary", null, t("signIn")),
      h("p.hint", null, t("signIn.kept")),
    ),
  );
}
