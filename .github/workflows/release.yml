name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x86_64, backend: cpu }
          - { runner: ubuntu-24.04, platform: linux-x86_64, backend: vulkan }
          - { runner: ubuntu-24.04, platform: linux-x86_64, backend: cuda }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64, backend: cpu }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64, backend: vulkan }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64, backend: cuda }
          - { runner: macos-15, platform: macos-arm64, backend: cpu }
          - { runner: macos-15, platform: macos-arm64, backend: metal }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 360
    env:
      BACKEND: ${{ matrix.backend }}
      NAME: needle-${{ matrix.platform }}-${{ matrix.backend }}
      CAN_SIGN: ${{ startsWith(matrix.platform, 'macos') && secrets.APPLE_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: mamba-org/setup-micromamba@v2

      - name: Make room for CUDA
        if: matrix.backend == 'cuda'
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android /opt/ghc

      - name: Install a software Vulkan driver
        if: matrix.backend == 'vulkan'
        run: sudo apt-get update && sudo apt-get install -y libvulkan1 mesa-vulkan-drivers

      - name: Import the Developer ID certificate
        if: env.CAN_SIGN == 'true'
        env:
          CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
          IDENTITY: ${{ secrets.APPLE_SIGNING_IDENTITY }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db"
          echo "$CERTIFICATE" | base64 --decode > "$RUNNER_TEMP/certificate.p12"
          security create-keychain -p "$PASSWORD" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$PASSWORD" "$keychain"
          security import "$RUNNER_TEMP/certificate.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain"
          security list-keychains -d user -s "$keychain"
          echo "NEEDLE_SIGNING_IDENTITY=$IDENTITY" >> "$GITHUB_ENV"

      - name: Build the file, the slim file and the folder
        run: |
          for form in "" --slim --folder; do
            scripts/build "$BACKEND" ${form:+"$form"}
          done

      - name: Smoke-test them, and say what did the work
        run: |
          set -o pipefail
          flags=(--device "$BACKEND")
          case "$BACKEND" in
            vulkan) export GGML_VK_VISIBLE_DEVICES=0 ;;
            cuda | metal) flags+=(--or-cpu) ;; # a hosted runner may have no GPU that can multiply
          esac
          for program in "$NAME" "$NAME-slim" "$NAME-folder/needle"; do
            scripts/smoke "dist/$program" "${flags[@]}" | tee "$RUNNER_TEMP/smoke"
            case "$BACKEND, $(tail -n 1 "$RUNNER_TEMP/smoke")" in
              cpu,*) verdict="the CPU did the work" ;;
              *"OK on cpu")
                verdict="NO GPU did the work: it fell back to the CPU, so $BACKEND is untested"
                echo "::warning::$program: $verdict"
                ;;
              vulkan,*) verdict="NO GPU did the work: Vulkan ran on a software driver" ;;
              *) verdict="the GPU did the work, through $BACKEND" ;;
            esac
            echo "- $program: $verdict" | tee -a "$GITHUB_STEP_SUMMARY"
          done

      - name: Run the end-to-end and fault tests on the file
        env:
          NEEDLE_EXECUTABLE: dist/${{ env.NAME }}
          NEEDLE_DEVICE: cpu # the tests expect its engine, its timing and no warning of a missing GPU
        run: |
          uv run pytest \
            tests/test_{executable,complete,conversations,faults,lifetime,http,batches,catalogues}.py \
            tests/test_{connections,cache,openai,responses,mcp,client}.py
          echo "- $NAME: the end-to-end and fault tests passed, on the CPU" >> "$GITHUB_STEP_SUMMARY"

      - name: Notarise
        if: env.CAN_SIGN == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          ditto -c -k dist "$RUNNER_TEMP/notarise.zip"
          xcrun notarytool submit "$RUNNER_TEMP/notarise.zip" --wait \
            --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM" --password "$APPLE_PASSWORD" | tee "$RUNNER_TEMP/verdict"
          grep -q "status: Accepted" "$RUNNER_TEMP/verdict"

      - name: Pack the folder, which keeps its links and modes
        run: |
          cd dist
          tar -czf "$NAME-folder.tar.gz" "$NAME-folder"
          rm -r "${NAME:?}-folder"
          shasum -a 256 "$NAME-folder.tar.gz" "$NAME-folder.NOTICES.txt" > "$NAME-folder.sha256"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist
          compression-level: 0

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
