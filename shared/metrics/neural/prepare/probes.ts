/** Sample rows on which a converted model must agree with the original. */
import type { Texts } from "../neural-metric.ts";

/** They cover good and bad translations, several scripts, and a text that is too long. */
export const PROBES: Texts[] = [
  {
    source: "Die Schleuse öffnet um sechs Uhr.",
    response: "The lock opens at six o'clock.",
    reference: "The lock opens at six.",
  },
  {
    source: "Le niveau du fleuve a baissé de 40 cm depuis lundi, mais la route reste fermée.",
    response: "Monday is a closed river.",
    reference: "The river has fallen by 40 cm since Monday, but the road is still closed.",
  },
  {
    source: "Please moor behind the blue boat 🚤",
    response: "请停靠在蓝色的船后面～",
    reference: "请把船系在那艘蓝色小船的后方。",
  },
  {
    source: "水門は午後３時に閉まります。",
    response: "Шлюз  закрывается в три часа дня.\n",
    reference: "Шлюз закроется в 15:00.",
  },
  {
    source: "The water rose all night.",
    response: "Das Wasser stieg die ganze Nacht. ".repeat(250),
    reference: "Die ganze Nacht über stieg das Wasser.",
  },
];
