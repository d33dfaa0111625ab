const { configs } = require("@eslint/js");

const MARKUP = "/^(innerHTML|outerHTML|insertAdjacentHTML|write|writeln|srcdoc)$/";

module.exports = [
  configs.recommended,
  {
    // Offline clusters have old browsers.
    languageOptions: { ecmaVersion: 2021 },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      "no-undef": "off", // tsc knows the browser's globals.
      "eqeqeq": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: `MemberExpression[property.name=${MARKUP}]`,
          message: "Users' text must stay text: draw with dom.js.",
        },
      ],
    },
  },
];
