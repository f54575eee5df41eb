"""The command's entry. It imports nothing before it can answer Ctrl-C without a traceback."""


def main() -> None:
    try:
        import gc

        gc.disable()  # until the command is loaded: see `cli.main`
        from greenroom.cli.main import main as run

        run()
    except KeyboardInterrupt:
        import os

        os._exit(130)  # in an orderly exit, nothing would catch the next Ctrl-C


if __name__ == "__main__":
    main()
