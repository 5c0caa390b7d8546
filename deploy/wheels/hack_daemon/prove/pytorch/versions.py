"""What PyTorch is, and which cards it sees."""

import torch


def measure(wanted: str, cores: int) -> dict[str, object]:
    cards = []
    if wanted != "cpu" and torch.cuda.is_available():
        for index in range(torch.cuda.device_count()):
            card = torch.cuda.get_device_properties(index)
            cards.append(f"{card.name}, capability {card.major}.{card.minor}, {card.total_memory >> 20} MiB")
    return {"torch": str(torch.__version__), "cuda": torch.version.cuda, "cards": cards}
