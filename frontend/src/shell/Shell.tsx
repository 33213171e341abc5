import clsx from "clsx";
import { Menu, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Outlet, ScrollRestoration, useLocation } from "react-router";
import { ThemeContext, useThemeChoice } from "@/lib/theme";
import { Button } from "@/ui/Button";
import { Link } from "@/ui/Link";
import { Account } from "./Account";
import logo from "./logo.svg";
import { Navigation } from "./Navigation";
import { RescanBanner } from "./RescanBanner";
import { SearchBox } from "./SearchBox";
import { WorkspaceMenu } from "./WorkspaceMenu";

export function Shell() {
  const [theme, switchTheme] = useThemeChoice();
  const { key, pathname } = useLocation();
  // On a narrow window the menu folds away, and does so again after each navigation.
  const [menuOpenAt, setMenuOpenAt] = useState<string>();
  const menuOpen = menuOpenAt === key;

  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(pathname);
  useEffect(() => {
    if (lastPath.current !== pathname) main.current?.focus({ preventScroll: true });
    lastPath.current = pathname;
  }, [pathname]);

  return (
    <ThemeContext value={theme}>
      <button
        type="button"
        onClick={() => main.current?.focus()}
        className="control fixed top-2 left-2 z-30 not-focus:sr-only"
      >
        Skip to content
      </button>
      <header className="z-10 flex flex-col bg-canvas px-3 max-md:border-b md:fixed md:inset-y-0 md:w-54 md:overflow-y-auto md:border-r">
        <div className="flex shrink-0 items-center gap-x-2 md:flex-col md:items-stretch md:pb-2">
          <Link
            to="/"
            className="flex h-14 items-center gap-2 rounded px-2 text-[0.9375rem] font-semibold tracking-tight"
          >
            <img src={logo} alt="" className="size-6" />
            toolledger
          </Link>
          <WorkspaceMenu />
          <Button
            variant="quiet"
            className="md:hidden"
            aria-label="Menu"
            aria-expanded={menuOpen}
            onClick={() => setMenuOpenAt(menuOpen ? undefined : key)}
          >
            {menuOpen ? <X /> : <Menu />}
          </Button>
        </div>
        <div className={clsx("flex flex-1 flex-col gap-3 pb-3", !menuOpen && "max-md:hidden")}>
          <SearchBox />
          <Navigation />
          <Account theme={theme} switchTheme={switchTheme} />
        </div>
      </header>
      <main ref={main} tabIndex={-1} className="isolate outline-none md:ml-54">
        <RescanBanner />
        <Outlet />
      </main>
      <ScrollRestoration />
    </ThemeContext>
  );
}
