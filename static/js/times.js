// Shows times in the reader's own zone.
const language = navigator.languages.find((each) => each.startsWith(document.documentElement.lang));
const format = (options) => new Intl.DateTimeFormat(language ?? document.documentElement.lang, options);
export const formats = {
  full: format({ dateStyle: "medium", timeStyle: "short" }),
  time: format({ timeStyle: "short" }),
  day: format({ dateStyle: "full" }),
};

export function localiseTimes(root) {
  for (const element of root.querySelectorAll("time[data-style]")) {
    const moment = new Date(element.dateTime);
    element.textContent = formats[element.dataset.style].format(moment);
    element.title = formats.full.format(moment);
    delete element.dataset.style;
  }
}
