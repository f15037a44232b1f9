// What a user does in a VS Code window.
import { join } from "node:path";
import type { Page } from "playwright-core";
import { outputFolder } from "./vsix";

export class Workbench {
  constructor(readonly page: Page) {}

  /** Runs a command by its title in the Command Palette. */
  async runCommand(title: string): Promise<void> {
    await this.quickAccess("F1", `>${title}`, title.split(": ").at(-1));
  }

  async openFile(name: string): Promise<void> {
    await this.quickAccess("Control+P", name, name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  async goToLine(line: number, column = 1): Promise<void> {
    await this.quickAccess("Control+G", `:${line}:${column}`, `line ${line}`);
    await this.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();
  }

  /**
   * Opens the box at the top, types `text` and picks a row, starting over where that fails. The box closes when an
   * editor that is still opening takes the focus, and lists only the commands that were registered when its text changed.
   */
  private async quickAccess(key: string, text: string, rowText?: string): Promise<void> {
    const row = this.page.locator(".quick-input-list .monaco-list-row", { hasText: rowText }).first();
    for (let attemptsLeft = 20; ; attemptsLeft--) {
      try {
        await this.page.keyboard.press(key);
        await this.page.locator(".quick-input-box input").fill(text, { timeout: 3000 });
        // A slow click may still land, so a command would run twice if it were given up early.
        await row.waitFor({ timeout: 3000 });
        return await row.click({ timeout: 15_000 });
      } catch (error) {
        if (attemptsLeft === 0) throw error;
        if (await this.page.locator(".quick-input-widget").isVisible()) await this.page.keyboard.press("Escape");
      }
    }
  }

  /** Replaces a line's text, its indentation included. */
  async replaceLine(line: number, text: string): Promise<void> {
    await this.goToLine(line);
    await this.page.keyboard.press("Shift+End");
    await this.page.keyboard.insertText(text);
    await this.page.keyboard.press("Escape");
  }

  async fillQuickInput(text: string): Promise<void> {
    await this.page.locator(".quick-input-box input").fill(text);
  }

  /** Clicks an item of the open quick pick. */
  async pick(text: string | RegExp): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
  }

  /** Opens the light bulb at the cursor, and returns the row whose title matches. */
  async openLightBulb(title: string | RegExp) {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    // The menu lists only what had arrived when it opened.
    for (let attempt = 0; attempt < 10 && !(await row.isVisible()); attempt++) {
      // With no menu to close, Escape would leave a notebook's cell.
      const isInCell = await this.page.locator(".cell-editor-container .monaco-editor.focused").isVisible();
      if (attempt > 0 || !isInCell) await this.page.keyboard.press("Escape");
      await this.page.locator('[class*="codicon-gutter-lightbulb"], .lightBulbWidget:visible').first().waitFor();
      await this.page.keyboard.press("Control+.");
      await row.waitFor({ timeout: 5000 }).catch(() => undefined);
    }
    await row.waitFor({ timeout: 1000 });
    return row;
  }

  /** Applies an action from the light bulb, and returns its whole title. */
  async applyCodeAction(title: string | RegExp): Promise<string> {
    const row = await this.openLightBulb(title);
    const text = await row.innerText();
    // An invisible layer over the menu swallows clicks until the mouse moves.
    await row.hover({ force: true });
    await row.click();
    return text;
  }

  statusBarItem(text: string | RegExp) {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  codeLens(text: string | RegExp) {
    return this.page.locator(".codelens-decoration a", { hasText: text }).first();
  }

  /** The page inside the visible webview. */
  webview() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** Saves test-output/NAME.png. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(outputFolder, `${name}.png`) });
  }
}
