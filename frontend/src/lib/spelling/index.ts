import { type ElementType, type ReactNode, createElement as reactElement } from "react";
import { spelledOut } from "./props";

/** What JSX becomes where a `key` follows a spread. */
export const createElement = (type: ElementType, props: object, ...children: ReactNode[]) =>
  reactElement(
    type,
    spelledOut(children.length ? { ...props, children: children.length > 1 ? children : children[0] } : props),
  );
